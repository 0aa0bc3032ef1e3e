"""A document as PDF, Word, HTML, Excel and CSV. Import these only in a job: they are slow."""
