"""What several families of cases have in common."""
