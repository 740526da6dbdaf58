import socket

from teamrun.host.listener import LOOPBACK, reserve_port


def any_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def test_a_reserved_port_goes_only_to_a_server_that_names_it():
    reserved = {reserve_port() for _ in range(50)}
    assert len(reserved) == 50
    assert reserved.isdisjoint(any_port() for _ in range(2000))
    assert {reserve_port(port) for port in reserved} == reserved
