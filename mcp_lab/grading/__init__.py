"""Grading a class: each answer is cut out of its notebook, and judged in a process of its own."""
