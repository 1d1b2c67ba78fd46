"""What the lessons' exercises and questions share: judging, progress and interview practice."""

from mcp_lab.practice.exercises import check
from mcp_lab.practice.exercises.puppy_file import start_migration, start_puppy
from mcp_lab.practice.interview.recap import recap
from mcp_lab.practice.overview import course_progress

__all__ = ["check", "course_progress", "recap", "start_migration", "start_puppy"]
