#!/usr/bin/env python3
"""Kaldi's slurm.pl: slurm.pl [--key value]... [JOB=first:last] LOG COMMAND..."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[3]))  # a checkout needs no install
from espnet_ext.recipe.run_slurm import main

sys.exit(main(sys.argv[1:]))
