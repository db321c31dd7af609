"""Words that are never guessed, or held back. The lists are model-written, in normal form."""

import re

from tagger.words.normal_forms import is_content

# True of so many photos, or so implied by better words, that nobody would write them down. A search
# finds them. They go last among a photo's confident tags, and stay out of exported keywords.
FILLER = frozenset(
    "adult|mammal|face|hair|long hair|short hair|dark hair|eye|hand|leg|standing|sitting|posing|fur"
    "|leaf|branch|petal|outdoors|indoors|daytime|sunlight|bright|dark|light|wall|floor|ceiling|room"
    "|home|furniture|appliance|electronics|vehicle|wheel|tableware|clothing|shirt|pants|footwear"
    "|event|blurred background|plain background".split("|")
)

_YEAR = re.compile(r"(?<!\d)(18|19|20)\d\d(\d{4})?(?!\d)")
_WORKFLOW = re.compile(
    r"(my )?(favou?rite|fave?|pick|keeper|select(ion|ed)?|best( of)?|reject(ed)?|unsorted|todo)s?"
    r"|(to|for|need|needs) (do|print|share|edit|delete|sort|review|upload|export|keep|album)(ing)?"
    r"|print(ed)?|edited|published|exported|backup|[0-5] ?star"
)
# Someone's origin, faith, health, poverty or love life. "African elephant" is none of these.
_SENSITIVE = re.compile(
    r"(?!(black|white)$)(afro|african|african american|arab|asian|black|caucasian|chinese"
    r"|gypsy|hispanic|immigrant|indian|indigenous|japanese|latin[ao]|mexican|migrant"
    r"|native american|refugee|roma"
    r"|white|amish|atheist|buddhist|catholic|christian|hindu|jew|jewish|mormon|muslim|sikh|addict"
    r"|alcoholic|anorexic|autistic|blind|deaf|depressed|disabled|drunk|fat|handicapped|ill|obese"
    r"|overweight|pregnant|sick|beggar|homeless|poor|unemployed|gay|lesbian|queer|transgender)"
    r"( (person|people|man|woman|child|kid|boy|girl|baby|family|couple|guy|lady))?"
    r"|autism|cancer|dementia|disability|down syndrome|ethnicity|homelessness|obesity|poverty"
)


def undated(text: str) -> str:
    return " ".join(_YEAR.sub(" ", text).split())


def is_sensitive(key: str) -> bool:
    return _SENSITIVE.fullmatch(key) is not None


def may_infer(key: str) -> bool:
    """False for a tag that stays on the photos that it was typed on."""
    return is_content(key) and not _WORKFLOW.fullmatch(undated(key)) and not is_sensitive(key)
