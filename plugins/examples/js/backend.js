// A fake cloud to test against: `backend.js [PORT]`. It prints its URL, and takes the token `not-a-secret`.

import { createServer } from "node:http";

/**
 * By ID, each thing's /SORT?tag=T.
 * @type {Map<number, string>}
 */
const things = new Map();
let last = 0;

/** @type {(id: number) => object} */
const thing = (id) => ({ id, address: `192.0.2.${(id % 250) + 1}` });

/** @type {(request: import("node:http").IncomingMessage) => [number, string]} */
function answer({ method, url = "", headers }) {
  if (url === "/") return [200, [...things].map(([id, place]) => `${place} ${id}\n`).join("")];
  if (headers.authorization !== "Bearer not-a-secret") return [401, "the token is wrong"];
  if (method === "GET") return [200, JSON.stringify([...things].filter((it) => it[1] === url).map(([id]) => thing(id)))];
  if (method === "POST") {
    things.set(++last, url);
    return [201, JSON.stringify(thing(last))];
  }
  return things.delete(Number(url.split("/").pop())) ? [200, "{}"] : [404, "no such thing"];
}

const server = createServer((request, response) => {
  const [status, body] = answer(request);
  request.resume().on("end", () => response.writeHead(status).end(body));
});
server.listen(Number(process.argv[2] ?? 0), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`);
});
