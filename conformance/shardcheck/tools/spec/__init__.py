"""`spec`: checking the text of the specification, and comparing its versions."""
