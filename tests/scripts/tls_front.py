"""Usage: tls_front.py URL COMMAND...

Runs a command with QCRBOX_API_URL set to a TLS port on loopback that leads to the plain URL.
"""

import asyncio
import contextlib
import os
import ssl
import sys


async def pump(reader, writer):
    with contextlib.suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
    writer.close()


async def forward(reader, writer):
    back_reader, back_writer = await asyncio.open_connection("127.0.0.1", sys.argv[1].split(":")[2])
    await asyncio.gather(pump(reader, back_writer), pump(back_reader, writer))


async def main():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("server.pem", "server.key")
    server = await asyncio.start_server(forward, "127.0.0.1", 0, ssl=context)
    os.environ["QCRBOX_API_URL"] = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    return await (await asyncio.create_subprocess_exec(*sys.argv[2:])).wait()


sys.exit(asyncio.run(main()))
