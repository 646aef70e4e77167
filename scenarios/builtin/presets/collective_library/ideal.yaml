# Wire speed: efficiency 1, no protocol cost, one channel per NIC.
kind: ideal
