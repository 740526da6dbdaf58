"""What a request passes before its route: the login guard, and routing to other machines."""
