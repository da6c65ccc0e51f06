#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# explain meets its targets on what real Lustre nodes showed. See docs/corpus.md.
exec tests/corpus/score
