"""Recipes as data: their options, their systems, and the steps of each stage."""
