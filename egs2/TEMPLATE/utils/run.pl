#!/usr/bin/env python3
"""Kaldi's run.pl: run.pl [--key value]... [-x value]... [JOB=first:last] LOG COMMAND..."""

import sys
from pathlib import Path

# So that any Python from 3.9 on will do, with nothing installed.
sys.path += [str(x) for x in Path(__file__).resolve().parents if (x / "espnet_ext").is_dir()][:1]
from espnet_ext.runner.run_local import main

sys.exit(main(sys.argv[1:]))
