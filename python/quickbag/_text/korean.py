"""The Korean stemmer, which removes a noun's particle. Its word lists are model-labelled."""

from quickbag._text.orthography import Rewrite

FIRST_SYLLABLE, SYLLABLE_COUNT, FINAL_COUNT, FINAL_RIEUL = 0xAC00, 11172, 28, 8

# Particles that a second one may follow, as in 에서는.
CASE_PARTICLES = "에서 에게서 에게 한테서 한테 께서 에 까지 부터 보다 처럼 마다 조차 밖에"
SECOND_PARTICLES = "는 은 도 만 의"
# Nouns whose own last syllable would be taken for a particle.
NOUN_ENDINGS = """
    고양이 어린이 원숭이 호랑이 거북이 달팽이 지팡이 곰팡이 젊은이 늙은이 쌍둥이 목걸이 귀걸이
    옷걸이 손잡이 떡볶이 종이 길이 높이 깊이 넓이 놀이 먹이 같이 많이 없이 주의 회의 강의 논의
    협의 합의 도로 경로 진로 통로 제도 속도 온도 정도 태도 반도 만족도 신뢰도 선호도 인지도
    난이도 해상도 경기도 제주도 평가 소아과 교과 정치가 사업가 투자가 휴가
"""


def _list_syllables(final: int) -> str:
    """Return the syllables that end in the consonant with this index; zero means none."""
    first = FIRST_SYLLABLE + final
    return "".join(map(chr, range(first, FIRST_SYLLABLE + SYLLABLE_COUNT, FINAL_COUNT)))


def make_particle_rewrite() -> Rewrite:
    def join_words(words: str) -> str:
        return f"(?:{'|'.join(words.split())})"

    # Many particles have one form after a vowel and another after a consonant.
    open_syllables, second = _list_syllables(0), f"{join_words(SECOND_PARTICLES)}?"
    vowel, consonant = f"(?:[{open_syllables}]|[^가-힣])", f"[^{open_syllables}]"
    vowel_or_rieul = f"(?:{vowel}|[{_list_syllables(FINAL_RIEUL)}])"
    patterns = [
        f"^.*{join_words(NOUN_ENDINGS)}()$",
        f".({join_words(CASE_PARTICLES)}{second})$",
        f"{consonant}(으로(?:서|써|부터)?{second}|이랑|이나|[이은을])$",
        f"{vowel}([는를])$",
        # Many nouns of two syllables end in one of the remaining particles, as 결과 does.
        f".{consonant}(과{second})$",
        f".{vowel}(와{second}|[가랑])$",
        f".{vowel_or_rieul}(로(?:서|써|부터)?{second})$",
        "..([의도만])$",
    ]
    return Rewrite("", dict.fromkeys(patterns, ""))
