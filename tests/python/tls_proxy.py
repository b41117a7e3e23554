"""Usage: tls_proxy.py KEY_AND_CERTIFICATE PORT. Puts TLS before a loopback port, and logs its own."""

import asyncio
import contextlib
import ssl
import sys


async def copy(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError), contextlib.closing(target):
        while chunk := await source.read(65536):
            target.write(chunk)
            await target.drain()


async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    answers, requests = await asyncio.open_connection("127.0.0.1", int(sys.argv[2]))
    await asyncio.gather(copy(reader, requests), copy(answers, writer))


async def main() -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[1])
    server = await asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)
    print(
        "listening on port",
        server.sockets[0].getsockname()[1],
        file=sys.stderr,
        flush=True,
    )
    await server.serve_forever()


asyncio.run(main())
