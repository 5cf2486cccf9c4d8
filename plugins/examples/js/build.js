// Usage: node build.js COMPONENT

import { componentize } from "@bytecodealliance/componentize-js";
import { readFile, writeFile } from "node:fs/promises";

const [world, capabilities] = await Promise.all(["provider", "capabilities"].map((name) => readFile(`wit/${name}.wit`, "utf8")));
const { component } = await componentize({
  sourcePath: "plugin.js",
  // The package's own types lack this option.
  ...{ witWorld: world + capabilities.replace(/^package .*;$/m, "") },
  worldName: "plugin",
  // The host offers its own HTTP, and not WASI's.
  disableFeatures: ["http", "fetch-event"],
});
await writeFile(process.argv[2], component);
