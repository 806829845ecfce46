"""Runs a program under QEMU and a cycle model, and says where its cycles go."""
