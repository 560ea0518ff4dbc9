"""Games that replay exactly: records, their files, and their decisions as arrays."""
