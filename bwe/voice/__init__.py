"""Voice analysis and modification. Equation numbers refer to Ghai and Sinha (2010)."""
