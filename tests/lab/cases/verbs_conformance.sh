#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The verbs transport keeps the promises of <lnd/transport.h> on both kernels.
. tests/lab/lib.sh
in_lab_on_both_kernels

build/tests/programs/verbs_conformance
