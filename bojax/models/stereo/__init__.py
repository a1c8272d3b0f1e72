"""The search input stage: matching for photographs, with a range that it finds itself."""
