# Temporal's dynamic configuration. The reasons are those of the embedded server, in service/embedded.py.
frontend.enableServerVersionCheck: [{value: false}]
frontend.httpAllowedHosts: [{value: [none.invalid]}]
matching.numTaskqueueReadPartitions: [{value: 1}]
matching.numTaskqueueWritePartitions: [{value: 1}]
history.transferProcessorMaxPollRPS: [{value: 1000}]
system.enableActivityEagerExecution: [{value: true}]
# Each machine lists its own runs every few seconds.
frontend.namespaceRPS.visibility: [{value: 200}]
