// A Cluster API provider for a small REST cloud. The host does the rest of the contract.

import { data } from "capw:provider/bootstrap@0.1.0";
import { send } from "capw:provider/http@0.1.0";
import { panic } from "capw:provider/log@0.1.0";
import { commit } from "capw:provider/objects@0.1.0";
import { describe } from "capw:provider/secrets@0.1.0";

const VERSION = "0.1.0";
const NAME = { type: "object", required: ["name"], properties: { name: { type: "string" } } };
const CLUSTER = { type: "object", required: ["secretRef"], properties: { secretRef: NAME } };
const MACHINE = { type: "object", required: ["size"], properties: { size: { type: "string" } } };

/**
 * An error in the form in which the host's own are thrown.
 * @type {(reason: string, message: string, retry: boolean) => Error}
 */
const failure = (reason, message, retry) => Object.assign(new Error(message), { payload: { reason, message, retry } });

/**
 * What the cloud has of one sort for one object. A call can be cut short at any point, so a thing is
 * looked for by its tag before it is made.
 * @param {CallRequest} request
 * @param {{name: string}} login
 */
function things({ kind, object }, login) {
  const url = Object.fromEntries(describe(login.name)).server ?? "";
  const token = { tag: "header", val: { name: "authorization", prefix: "Bearer ", key: "token" } };
  const cloud = { url, secret: login.name, credentials: [token], trust: { tag: "system-roots" }, makeIdentity: false };
  const sort = kind === "ToyCluster" ? "/balancers" : "/servers";
  const tagged = `${sort}?tag=${encodeURIComponent(`${object.namespace}/${object.name}`)}`;
  /** @type {(method: string, path: string, wanted?: object) => any} */
  const call = (method, path, wanted) => {
    const body = new TextEncoder().encode(wanted ? JSON.stringify(wanted) : "");
    const response = send(cloud, { method, path, headers: [], body });
    if (response.status >= 300) throw failure("RequestRefused", `the cloud answered ${response.status}`, true);
    return JSON.parse(new TextDecoder().decode(response.body));
  };
  return {
    /** @type {() => {id: number, address: string} | undefined} */
    find: () => call("GET", tagged)[0],
    /** @type {(wanted: object) => {id: number, address: string}} */
    create: (wanted) => {
      // Deletion must not depend on the cluster's object, which may be gone by then.
      commit(JSON.stringify(login));
      return call("POST", tagged, wanted);
    },
    /** @type {(id: number) => void} */
    remove: (id) => call("DELETE", `${sort}/${id}`),
  };
}

/** @param {CallRequest} request */
function provision(request) {
  const spec = JSON.parse(request.object.spec);
  const { cluster, machine } = request.facts;
  if (!machine) {
    const balancers = things(request, spec.secretRef);
    const { address } = balancers.find() ?? balancers.create({ port: 6443 });
    const endpoint = { tag: "provided", val: { host: address, port: 6443 } };
    return { tag: "cluster", val: { endpoint, failureDomains: [] } };
  }

  if (!cluster?.infrastructure) throw failure("NoInfrastructure", "the Cluster has no ToyCluster", true);
  const servers = things(request, JSON.parse(cluster.infrastructure.spec).secretRef);
  const found = servers.find();
  if (!found && machine.providerId) {
    throw failure("InstanceGone", "its server is gone: delete the Machine to have it replaced", false);
  }
  const { id, address } = found ?? servers.create({ size: spec.size, userData: new TextDecoder().decode(data().value) });
  const addresses = [{ kind: "internal-ip", value: address }];
  return { tag: "machine", val: { providerId: `toy://${id}`, addresses, cloudController: false } };
}

/** @param {CallRequest} request */
function remove(request) {
  if (!request.object.state) return;
  const own = things(request, JSON.parse(request.object.state));
  const found = own.find();
  if (found) own.remove(found.id);
}

/** @type {(work: (request: CallRequest) => unknown) => (request: CallRequest) => object} */
const report = (work) => (request) => {
  try {
    return { outcome: { tag: "done" }, provisioned: work(request), conditions: [], recheckSeconds: 60 };
  } catch (/** @type {any} */ error) {
    if (error.payload) return { outcome: { tag: "failed", val: error.payload }, conditions: [] };
    panic(`${error}\n${error.stack}`);
    throw error;
  }
};

/** @type {(name: string, role: string, spec: object) => object} */
const kind = (name, role, spec) => ({
  name,
  version: "v1alpha1",
  role,
  specSchema: JSON.stringify(spec),
  statusSchema: JSON.stringify({ type: "object" }),
  shortNames: [],
  columns: [],
  validations: [],
  mutableFields: [],
  reportsCapacity: false,
  pooled: false,
  takesAddresses: false,
});

export const provider = {
  describe: () => ({
    name: "toy",
    version: VERSION,
    capabilities: ["http", "bootstrap-data"],
    settings: [],
    kinds: [kind("ToyCluster", "cluster", CLUSTER), kind("ToyMachine", "machine", MACHINE)],
  }),
  reconcile: report(provision),
  delete: report(remove),
};
