# What `capw plugin test toy.wasm` provisions, and on which backend.

# Starts the backend, which prints its URL. Leave this out to test against one that is running.
backend: BACKEND_COMMAND
# Prints one line for each thing that the backend holds. This is how duplicates and leaks are seen.
inventory: curl -fsS --noproxy 127.0.0.1 ${BACKEND}/
grants: ["${BACKEND}", bootstrap-data]
objects:
  - kind: Secret
    metadata: {name: cloud}
    stringData: {server: "${BACKEND}", token: not-a-secret}
  - kind: ToyCluster
    metadata: {name: test}
    spec: {secretRef: {name: cloud}}
  - kind: ToyMachine
    metadata: {name: test}
    spec: {size: small}
