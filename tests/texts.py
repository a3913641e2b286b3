"""Invented reports that several tests share."""

BRIDGE = """\
The city council of Port Alder voted on Tuesday to close the Mill Street bridge for six months, \
after engineers found deep cracks in two of its piers during a routine inspection last week.
The closure starts on Monday and will send about 14,000 vehicles a day over the harbour road, \
the transport department said in a statement. Buses will run every 10 minutes on a new route.
"We will not take chances with a structure that children cross on their way to school," the \
mayor told reporters after the vote, which passed by 9 votes to 2.
Repairs are expected to cost $4.2 million, most of which will come from a regional emergency \
fund. The department said that a contractor would be chosen by the end of the month.
Shop owners on the east bank said they feared losing customers during the busy summer season, \
and asked the council for a temporary footbridge. Officials promised an answer within two weeks.
The bridge was built in 1962 and was last repaired after a flood twelve years ago. An inspection \
of the four other crossings in the city has been brought forward, according to the statement.
Police said they would put extra officers at the main junctions during the first days of the \
closure, and urged commuters to allow more time or to take the ferry where they can."""

BRIDGE_BY_ANOTHER = """\
Drivers in Port Alder face half a year of detours because councillors decided on Tuesday night \
to shut the ageing Mill Street bridge, whose supports have begun to crack. The decision came at \
the end of a long and sometimes angry meeting, at which residents asked why nobody had acted sooner.
"We will not take chances with a structure that children cross on their way to school," the \
mayor said. Two members opposed the plan, arguing that one lane could have stayed open.
A regional fund is to pay for much of the $4.2 million job. Traders have warned of a lean summer."""


def earnings(company, seed):
    """One template, refilled."""
    a, b, c, d, e = (seed * step % 89 + 2 for step in (3, 7, 11, 17, 23))
    return f"""\
Shares in {company} rose on Thursday after the company reported quarterly earnings of {a} cents a \
share, against the {b} cents that analysts had expected. Revenue for the quarter came to ${c} \
million, up {d} percent from a year earlier, the company said in a filing after the market closed.
The board of {company} kept its forecast for the full year, and said that demand had held up in \
all of its regions. The stock has gained {e} percent since the start of the year.
Investors will now watch the call with analysts, at which managers at {company} are expected to \
give more detail on costs, on orders and on their plans for the coming quarters."""
