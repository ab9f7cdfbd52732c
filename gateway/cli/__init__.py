"""The commands. They read options and print, and leave the work to the layers below."""
