"""Teaching: from a teacher's marks, or from one pointer, to indicators and controls."""
