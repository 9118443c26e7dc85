@needs-gh @needs-pytest
Feature: The tutorial
  What docs/first-pull-request.md tells a new user to write and to type works as it is written.
  The stand-in for claude leaves out a part of step 1, until the reviewer asks for it.

  Scenario: From an existing project to a pull request that has been reviewed and corrected
    Given a repository
    And the tutorial's project is committed
    And a stand-in for GitHub
    And the remote "origin"
    And a stand-in for claude:
      """
      prompt=$(cat)
      told() { case $prompt in *"$1"*) true ;; *) false ;; esac; }
      answer() { printf '{"type": "result", "result": "%s"}\n' "$1"; exit; }

      if [ "$PLANLOOM_ROLE" = review ]; then
        grep -q ValueError shop.py && answer '{\"findings\": []}'
        answer '{\"findings\": [{\"severity\": \"must_fix\", \"file\": \"shop.py\", \"text\": \"A percent over 100 is accepted.\"}]}'
      fi
      if [ "$PLANLOOM_STEP" = 2 ]; then
        echo 'discount(cents, percent) gives the reduced price.' > README.md
        told 'Add an example' && echo 'For example, discount(1000, 10) is 900.' >> README.md
        answer 'Described discount in the README.'
      fi
      price='cents * (100 - percent) // 100'
      told 'nearest cent' && price='round(cents * (100 - percent) / 100)'
      {
        printf 'def total(prices):\n    return sum(prices)\n\n\ndef discount(cents, percent):\n'
        [ "$PLANLOOM_ATTEMPT" = 1 ] || printf '    if not 0 <= percent <= 100:\n        raise ValueError(percent)\n'
        printf '    return %s\n' "$price"
      } > shop.py
      printf 'from shop import discount\n\n\ndef test_discount():\n    assert discount(1000, 10) == 900\n' > test_discount.py
      answer 'Added discount, with a test.'
      """
    When I follow the tutorial's section "Set up"
    And I follow the tutorial's section "Write a plan"
    And I follow the tutorial's section "Run it"
    And I follow the tutorial's section "Read the work"
    Then the explanation of step 1 says "in round 1, the reviewer found 1 thing to fix"
    When I follow the tutorial's section "Correct a step"
    And I follow the tutorial's section "Open the pull request"
    Then GitHub has 1 pull request, a draft into main that is titled "Discounts"
    And GitHub has a pull request from "discounts" whose body holds "The gate passed"
    And the remote's "shop.py" on discounts says "round("
    And the remote's "README.md" on discounts does not say "For example"
    When I follow the tutorial's section "Answer a review comment"
    Then GitHub has 1 pull request
    And the remote's "README.md" on discounts says "For example"
    And the history of discounts on the remote reads "Describe discount in README.md, Add discount to shop.py, Add the shop, Start"
    And the commits on main are "Add the shop, Start"
    And I have typed every command in the tutorial
