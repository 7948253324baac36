"""Tables, figures and HTML: the only code that formats results."""
