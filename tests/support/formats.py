"""Binary files written field by field, in shapes and sizes that no tool makes."""

import struct
import zlib


def entry(number, *, kind=2, flags=0, payload=b"", unpacked=4096):
    return struct.pack("<HHIQIIHHI8xQ8xQ", kind, 0x101, 64, len(payload), 0, 0, 5, 8, number, flags, unpacked) + payload


def container(entries=b""):
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def elf(sections, *, wide=True, machine=62, abi=0, flags=0, repeats=0):
    """With a null section and `.shstrtab`, and with the last section listed `repeats` more times."""
    names = "\0".join(["", ".shstrtab", *sections, ""]).encode()
    word = "Q" if wide else "I"
    header, row = struct.Struct(f"<4sBBBxB7xHHI3{word}I6H"), struct.Struct(f"<II4{word}II2{word}")
    count = len(sections) + 2 + repeats
    is_short = count < 0xFF00
    body, table = b"", row.pack(0, 0, 0, 0, 0, 0 if is_short else count, 0, 0, 0, 0)
    for name, data in ({".shstrtab": names} | sections).items():
        table += row.pack(names.index(name.encode()), 1, 0, 0, header.size + len(body), len(data), 0, 0, 1, 0)
        body += data
    sizes = (header.size, 0, 0, row.size, count if is_short else 0, 1)
    start = header.pack(b"\x7fELF", 1 + wide, 1, 1, abi, 3, machine, 1, 0, 0, header.size + len(body), flags, *sizes)
    return start + body + table + table[-row.size :] * repeats


def program(entries, strings=b"\0", *, segments=3):
    """An x86-64 program of nothing but its dynamic entries, each a tag and a value, and their strings."""
    strings_at = 64 + 56 * segments
    table = b"".join(struct.pack("<2Q", *pair) for pair in [(5, strings_at), *entries, (0, 0)])
    table_at = strings_at + len(strings)
    rows = [(1, 0, table_at + len(table)), (2, table_at, len(table)), (3, 0, 0)] + [(0, 0, 0)] * (segments - 3)
    start = struct.pack("<4s3B9xHHI3QI6H", b"\x7fELF", 2, 1, 1, 3, 62, 1, 0, 64, 0, 0, 64, 56, segments, 0, 0, 0)
    rows = b"".join(struct.pack("<I4x3QQ16x", kind, at, at, at, size) for kind, at, size in rows)
    return start + rows + strings + table


def dll(imports, sections=None, *, wide=True):
    """For x86-64. It names nvcuda.dll so many times, in a section before the others."""
    table = struct.pack("<12xI4x", 0x1000 + 20 * (imports + 1)) * imports + bytes(20) + b"nvcuda.dll\0"
    sections = {".rdata": table} | (sections or {})
    magic, count_at = (0x20B, 108) if wide else (0x10B, 92)
    optional = struct.pack(f"<H{count_at - 2}xI8xII", magic, 16, 0x1000, 40).ljust(128, b"\0")
    start = struct.pack("<2s58xI4sHH12xH2x", b"MZ", 64, b"PE", 0x8664, len(sections), len(optional)) + optional
    at, body = len(start) + 40 * len(sections), b""
    for name, data in sections.items():
        start += struct.pack("<8s4I16x", name.encode(), len(data), 0x1000 + len(body), len(data), at + len(body))
        body += data
    return start + body


def archive_member(name, data=b""):
    return f"{name:<48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)


def loader_cache(capabilities):
    """With an entry for libcuda.so.1 for each of these hardware capabilities."""
    at = 48 + 24 * len(capabilities)
    entries = b"".join(struct.pack("<iIIIQ", 0x303, at + 5, at, 0, capability) for capability in capabilities)
    return struct.pack("<20sII20x", b"glibc-ld.so.cache1.1", len(capabilities), 18) + entries + b"/lib/libcuda.so.1\0"


def wheel(content, *, name="a.so", size=None, empty_members=0):
    """One deflated member, which may claim another size, and then empty ones of the same name."""
    packed = zlib.compress(content, 1, wbits=-15)
    start = b"PK\3\4" + bytes(26) + packed

    def row(*numbers):
        return struct.pack("<4s6xH4x3IH16x", b"PK\1\2", 8, *numbers, len(name)) + name.encode()

    rows = row(zlib.crc32(content), len(packed), size or len(content)) + row(0, 0, 0) * empty_members
    return start + rows + struct.pack("<4s8xII2x", b"PK\5\6", len(rows), len(start))
