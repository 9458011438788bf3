"""Turning a request into a recorded run.

`request` checks the options and asks the evaluator, found by `registry`, for a plan. `execute`
records the run's header, with its `provenance` and its seal (`seals`). `dispatch` then runs the
plan's tasks on threads and hands their batches to the store, once `redaction` has hidden any
secrets in them.

`resuming` checks that an unfinished run may go on. `detached` moves a run to a process of its own,
and `cluster` and `worker` move its tasks to other machines. `context` gives an evaluator its access
to the store.
"""
