"""The entry point. Shapescope starts it with a socket as descriptor 3, on which runs are asked for."""
import socket

from .server import Server

Server(socket.socket(fileno=3)).serve()
