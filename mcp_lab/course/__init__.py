"""Working copies and their updates, launching, the doctor, and grading."""
