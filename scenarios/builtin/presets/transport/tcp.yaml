# TCP sockets. Typical values, not fitted: the kernel handles each message, and copies its data.
latency: 50 us
efficiency: 70%
