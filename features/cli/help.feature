Feature: Help, completions and the manual page
  None of them needs a repository.

  Scenario: The help groups the commands, with examples
    When I run `planloom --help`
    Then it exits 0
    And it says "$ planloom run plan.md"
    And `planloom --help | sed -n '/^Run it a phase/,/^$/p' | awk 'NF { print $1 }'` prints "Run, new, strategize, execute"
    And `planloom correct --help | grep -c '^Example: planloom correct last'` prints "1"

  Scenario Outline: There are completions for <shell>
    When I run `planloom completions <shell>`
    Then it exits 0
    And it says "rerun-all"

    Examples:
      | shell |
      | bash  |
      | zsh   |
      | fish  |

  @needs-bash
  Scenario: bash completes a command and a flag
    Given the file "complete":
      """
      eval "$(planloom completions bash)"
      COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
      _planloom planloom "${@: -1}" "${@: -2:1}"
      echo "${COMPREPLY[@]}"
      """
    Then `bash ./complete planloom rol; bash ./complete planloom sessions spawn --ins` prints "rollback, --instructions"
    And `bash ./complete planloom list --state wai` prints "waiting"

  Scenario: An unknown shell is refused, and the known ones are named
    When I run `planloom completions csh`
    Then it exits 2
    And it says "bash, elvish, fish, powershell, zsh"

  @needs-man
  Scenario: The manual page has each command's options, the settings and the exit codes
    When I run `planloom man | MANWIDTH=120 LC_ALL=C man --warnings -l - | tr -s ' '`
    Then it says "planloom sessions spawn [OPTIONS] --instructions <TEXT> <PARENT> <CHILD>"
    And it says "--rerun-all"
    And it says "--retry-delay <DUR>"
    And it says "130 It was interrupted"
    And it does not say "warning"

  Scenario Outline: `<command>` outlives its reader, and has a document
    Then `{ until test -e gone; do sleep 0.05; done; planloom <command> 2>&1; echo $? > code; } | { exec <&-; touch gone; }; cat code` prints "0"
    And `planloom <command> --json | head -2 | cut -c1-9` prints "{,   "text":"

    Examples:
      | command          |
      | man              |
      | completions bash |
