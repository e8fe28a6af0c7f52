"""Matrices to memberships, neighbours and medoids."""
