# Generated from _async/__init__.py by `npm run generate:python`. Do not edit.
