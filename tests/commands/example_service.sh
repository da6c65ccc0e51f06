#!/bin/bash
# The example of a service: short enough to read, and able to serve a large site at once.
. tests/lib.sh

service=build/lnd-core/examples/service

(($(wc -l <lnd-core/examples/service.c) < 200)) || fail "the example has 200 lines or more"
expect 0 "$service" 10000
has "$tmp/out" '^served 10000 of 10000 clients$'
expect 1 "$service" many
has "$tmp/err" 'give a number of clients'
