# The job stops while it writes to storage, at the Young-Daly interval.
mode: blocking
