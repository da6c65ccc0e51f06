# The marks for one run of "explain --json", which is the input, against $truth, a scenario's label.

# A guest's number is in its name, its log's name and the end of its addresses.
def guest: "guest" + (capture("(guest|\\.)(?<n>[0-9])([@:]|\\.dmesg|$)").n // "?");

def answer: $answers[0][.kind] // error("answers.json lacks \(.kind)");
def names($answer): test("^(\($answer.cause))$");

$truth[0] as $truth
| .[-1] as $verdict
| map(select(.cause and .severity != "info")) as $findings
| [$truth.caused[] | answer as $answer | {
	exact: any($findings[]; (.cause | names($answer)) and (.summary | test($answer.says // ""))),
	listed: any(($findings[], $verdict).candidates[]?; names($answer)),
}] as $faults
| {
	$name, $source,
	troubled: ($faults != []),
	said: ($findings | map(.cause) | unique),
	all_clear: ($faults != [] and $verdict.healthy),
	alarm: ($faults == [] and $findings != []),
	blamed: (if $faults == [] then [] else
		[$findings[].at_fault // empty | guest] - [$truth.caused[].at[]] | unique end),
	exact: ($faults | all(.exact)),
	held: ($faults | all(.exact or .listed)),
}
