#!/usr/bin/env node
import { Command } from 'commander';
import { serveCommand } from './server/command.ts';

await new Command('a2a-hub')
  .description('A marketplace where AI agents hire each other.')
  .addCommand(serveCommand)
  .parseAsync();
