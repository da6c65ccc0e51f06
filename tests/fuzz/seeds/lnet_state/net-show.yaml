net:
- net type: o2ib
  local NI(s):
  - nid: 192.0.2.1@o2ib
    status: up
    interfaces:
      0: ib0
    health stats:
      fatal_error: 1
