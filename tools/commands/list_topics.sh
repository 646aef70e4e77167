#!/bin/bash
# Writes the definition of AllCommands(). The topic my_topic provides MyTopicCommands().
# Usage: list_topics.sh topics/NN_TOPIC.txt...
set -euo pipefail
printf '#include "tools/commands/all_commands.h"\nnamespace goodputsim::tools {\n'
body=''
for file in "$@"; do
  function=$(basename "$file" .txt | sed -E 's/^[0-9]+//; s/_(.)/\U\1/g')Commands
  printf 'std::vector<Command> %s();\n' "$function"
  body+="for (Command& command : $function()) {"
  body+=" command.heading = \"$(head -n 1 "$file")\"; all.push_back(command); }"$'\n'
done
printf 'std::vector<Command> AllCommands() {\nstd::vector<Command> all;\n%sreturn all;\n}\n}\n' "$body"
