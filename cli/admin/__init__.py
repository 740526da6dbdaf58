"""Commands about the service, devices and machines."""
