"""Surface filling-in: from borders to masks in depth order."""
