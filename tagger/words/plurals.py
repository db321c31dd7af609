"""English plurals, by fixed rules and model-written word lists.

The results are stored as keys. They depend on no library, so that no upgrade shifts them, and
a change here needs a migration. Two tags merged by mistake cannot be told apart again, so the
rules leave a word alone when in doubt.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_IRREGULAR = dict(
    pair.split(":")
    for pair in """
    children:child grandchildren:grandchild men:man women:woman feet:foot teeth:tooth geese:goose
    mice:mouse lice:louse oxen:ox cacti:cactus fungi:fungus octopi:octopus larvae:larva
    antennae:antenna nebulae:nebula oases:oasis quizzes:quiz chillies:chilli chilies:chili
    firemen:fireman fishermen:fisherman policemen:policeman snowmen:snowman gentlemen:gentleman
    groomsmen:groomsman horsemen:horseman craftsmen:craftsman businessmen:businessman
    leaves:leaf loaves:loaf calves:calf halves:half wolves:wolf werewolves:werewolf elves:elf
    shelves:shelf bookshelves:bookshelf scarves:scarf dwarves:dwarf wharves:wharf hooves:hoof
    thieves:thief sheaves:sheaf knives:knife wives:wife lives:life tvs:tv cds:cd djs:dj
    """.split()
)

# Not plurals, or plurals that mean something else than their singular.
_UNCHANGED = _words("""
    glasses sunglasses eyeglasses spectacles goggles binoculars shorts jeans pants trousers tights
    leggings overalls clothes scissors pliers tongs news series species lens woods goods customs
    arms blues graphics physics athletics gymnastics aerobics acrobatics politics mathematics
    economics electronics olympics billiards darts checkers draughts outdoors indoors upstairs
    downstairs barracks headquarters crossroads gallows remains savings thanks always perhaps
    sometimes diabetes measles rabies odds
""")

_NAMES = _words("""
    james charles jules miles giles myles niles agnes ines dolores mercedes frances moses hermes
    hercules achilles ulysses socrates hannes johannes andres yves jacques georges gilles hans
    jens lars nils niels mats mads anders rhys gladys williams adams edwards roberts richards
    jones hughes holmes hayes evans davies stevens stephens peters phillips andrews matthews
    daniels michaels simmons collins jenkins owens rogers myers reynolds watts torres flores
    morales reyes athens brussels naples wales leeds thames alps andes pyrenees netherlands
    philippines maldives seychelles azores cannes nantes rennes reims orleans versailles bruges
    lourdes marseilles rhodes algiers cairns massachusetts angeles aires moines mars starbucks
    beatles
""")

# A final s after a, i, o or u mostly ends a name (Thomas, Paris, Carlos) or a singular (cactus).
_ENDING_IN_A_VOWEL = _words("""
    alpaca anaconda antenna arena area aurora azalea ballerina banana bandana begonia bra camellia
    camera chihuahua chinchilla cicada cinema cobra cola cupola dahlia diorama drama fajita
    fiesta flea formula fuchsia gala gerbera gondola gorilla grandma grandpa hosta hyena hydrangea
    idea iguana impala koala llama magnolia marina mimosa ninja opera orca pagoda panda panorama
    papaya parka pasta pea pergola petunia piazza pinata pizza plaza puma quesadilla samosa
    sauna sea sequoia soda sofa spa stupa tarantula tea tiara tortilla tuba tuna umbrella veranda
    villa vista zebra zinnia armadillo auto avocado bamboo banjo bistro bongo buffalo burrito
    cappuccino casino cello cockatoo combo demo dingo disco domino duo espresso flamingo fresco
    gazebo gecko grotto halo hippo igloo kangaroo kimono lego logo macro mango memo mojito mosquito
    motto nacho patio photo piano pistachio poncho portfolio radio rhino rodeo shampoo silo sombrero
    stiletto studio taco tattoo tornado torso trio tuxedo ufo video volcano zoo bikini chili corgi
    deli emoji kiwi martini safari salami ski taxi tsunami zucchini bureau chateau emu guru menu
    plateau tutu
""")

_TAKING_ES = _words("""
    atlas bus cactus campus canvas circus citrus crocus gas hibiscus hippopotamus iris lens lotus
    mantis minibus octopus platypus rhinoceros virus walrus buffalo cargo dingo domino echo
    flamingo fresco grotto halo hero mango mosquito potato superhero tomato tornado torpedo volcano
""")

# Singulars whose final e only looks like part of the ending: cookie-s, not cooky-es.
_ENDING_IN_E = _words("""
    aussie auntie beanie birdie bookie bowtie brownie budgie calorie collie cookie cutie foodie
    freebie genie goalie goodie hippie hoodie indie junkie kiddie lingerie magpie menagerie movie
    necktie newbie patisserie pixie prairie rookie selfie sheltie smoothie sweetie veggie westie
    yorkie zombie ache avalanche brioche cache cliche cloche creche ganache geocache headache
    moustache mustache niche porsche quiche axe pickaxe annexe crevasse impasse mousse posse
""")


def singular(word: str) -> str:
    """The singular of a lower-case English plural. Any other word comes back as it is."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if len(word) < 4 or not word.endswith("s") or word in _UNCHANGED or word in _NAMES:
        return word
    stem = _without_ending(word)
    # "mens" is no plural of a singular, and folding it would leave a key that folds again.
    return word if stem in _IRREGULAR else stem


def _without_ending(word: str) -> str:
    if word[:-1] in _ENDING_IN_A_VOWEL or word[:-1] in _ENDING_IN_E:
        return word[:-1]
    if word[-2] in "aious":
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("es") and word[:-2] in _TAKING_ES:
        return word[:-2]
    if word.endswith(("ches", "shes", "sses", "xes", "zzes", "tzes")):
        return word[:-2]
    return word[:-1]
