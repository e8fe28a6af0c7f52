"""The built-in English stop lists. Neither removes a word that can change a call's reason."""

_FUNCTION = """
a an the and or but so of to in at for from with by about as i i'm me my we our you your it it's
this that is am are was be been have has do
"""

# Left out on purpose: yes and no, negation, words of state and direction (on, off, up, down,
# out, back), numbers, question words, and words that ask for a person.
_SPOKEN = """
uh uhh um umm uhm er erm eh ehm ah oh hm hmm mm huh well like just really actually basically
kinda sorta anyway please also very quite maybe perhaps
i've i'd i'll myself mine we're we've we'd we'll us ours you're you've you'd you'll yours
he he's him his she she's her hers they they're they've them their its itself
that's these those there there's here some any such
were being having had does did doing will would shall should can could may might must
gonna wanna gotta let let's
into onto upon than then if because cause though although while whether which whom whose ?
"""

STOP_LISTS = {
    "function": frozenset(_FUNCTION.split()),
    "spoken": frozenset((_FUNCTION + _SPOKEN).split()),
}
