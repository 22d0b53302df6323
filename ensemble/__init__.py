"""The study, its inputs, the plan, the store, the cluster and the command line."""
