"""The steps that recipes run as jobs, one function each. See runner/step_function.py.

A recipe imports these modules to make its plan, which must take under a second. So each function
imports what does its work only when it is called.
"""
