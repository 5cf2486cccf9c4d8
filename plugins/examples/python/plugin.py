"""A Cluster API provider for a small REST cloud. The host does the rest of the contract."""

import json
import traceback
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import provider
from wit_world.imports import bootstrap, contract, http, log, objects, secrets, types

VERSION = "0.1.0"
NAME = {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}
CLUSTER = {"type": "object", "required": ["secretRef"], "properties": {"secretRef": NAME}}
MACHINE = {"type": "object", "required": ["size"], "properties": {"size": {"type": "string"}}}


class Things:
    """What the cloud has of one sort for one object.

    A call can be cut short at any point, so a thing is looked for by its tag before it is made.
    """

    def __init__(self, request: provider.Request, login: dict[str, str]) -> None:
        url = dict(secrets.describe(login["name"])).get("server", "")
        token = http.Credential_Header(http.SecretHeader("authorization", "Bearer ", "token"))
        self.cloud = http.Server(url, login["name"], [token], http.Trust_SystemRoots(), False, None)
        self.login = login
        self.sort = "/balancers" if request.kind == "ToyCluster" else "/servers"
        self.tagged = f"{self.sort}?tag={quote(f'{request.object.namespace}/{request.object.name}', safe='')}"

    def send(self, method: str, path: str, body: object = None) -> Any:
        response = http.send(self.cloud, http.Request(method, path, [], json.dumps(body).encode() if body else b""))
        if response.status >= 300:
            raise Err(types.Failure("RequestRefused", f"the cloud answered {response.status}", True))
        return json.loads(response.body)

    def find(self) -> Any:
        return next(iter(self.send("GET", self.tagged)), None)

    def create(self, wanted: object) -> Any:
        # Deletion must not depend on the cluster's object, which may be gone by then.
        objects.commit(json.dumps(self.login))
        return self.send("POST", self.tagged, wanted)


def provision(request: provider.Request) -> contract.Provisioned:
    spec, cluster, machine = json.loads(request.object.spec), request.facts.cluster, request.facts.machine
    if machine is None:
        balancers = Things(request, spec["secretRef"])
        balancer = balancers.find() or balancers.create({"port": 6443})
        endpoint = contract.EndpointSource_Provided(contract.Endpoint(balancer["address"], 6443))
        return contract.Provisioned_Cluster(contract.ClusterInfrastructure(endpoint, []))

    if cluster is None or cluster.infrastructure is None:
        raise Err(types.Failure("NoInfrastructure", "the Cluster has no ToyCluster", True))
    servers = Things(request, json.loads(cluster.infrastructure.spec)["secretRef"])
    server = servers.find()
    if server is None and machine.provider_id is not None:
        raise Err(types.Failure("InstanceGone", "its server is gone: delete the Machine to have it replaced", False))
    server = server or servers.create({"size": spec["size"], "userData": bootstrap.data().value.decode()})
    address = contract.Address(contract.AddressKind.INTERNAL_IP, server["address"])
    return contract.Provisioned_Machine(contract.Instance(f"toy://{server['id']}", [address], None, False))


def remove(request: provider.Request) -> None:
    if request.object.state is not None:
        things = Things(request, json.loads(request.object.state))
        if thing := things.find():
            things.send("DELETE", f"{things.sort}/{thing['id']}")


def report(work: Callable[[], contract.Provisioned | None]) -> provider.Report:
    try:
        return provider.Report(provider.Outcome_Done(), work(), None, [], 60)
    except Err as error:
        return provider.Report(provider.Outcome_Failed(error.value), None, None, [], None)
    except Exception:
        log.panic(traceback.format_exc())
        raise


def kind(name: str, role: provider.Role, spec: object) -> provider.Kind:
    status = json.dumps({"type": "object"})
    return provider.Kind(name, "v1alpha1", role, json.dumps(spec), status, [], [], [], [], None, False, False, False)


class Provider(exports.Provider):
    def describe(self) -> provider.Description:
        kinds = [kind("ToyCluster", provider.Role.CLUSTER, CLUSTER), kind("ToyMachine", provider.Role.MACHINE, MACHINE)]
        return provider.Description("toy", VERSION, ["http", "bootstrap-data"], [], kinds)

    def reconcile(self, request: provider.Request) -> provider.Report:
        return report(lambda: provision(request))

    def delete(self, request: provider.Request) -> provider.Report:
        return report(lambda: remove(request))
