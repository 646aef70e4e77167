# The job stops only to copy its state to the hosts, which then write it to storage.
mode: async
