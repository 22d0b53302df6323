"""Getting the blocks of a study done, on this machine or on a cluster."""
